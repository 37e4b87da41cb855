"""Huawei Cloud: one region's ECS, EVS, IMS, VPC and IAM, each on a port of its own."""

from .simulation import start

__all__ = ["start"]
