"""Loopback servers that speak the wire protocols of vSphere, Cloud Director, GCE and Huawei Cloud."""
