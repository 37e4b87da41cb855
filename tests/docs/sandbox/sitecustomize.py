"""Loaded into every Python process of an example. It gives stand-in guests their users, and keeps to the lab."""

import grp
import pwd
import socket

_getaddrinfo, _getpwnam, _getgrnam = socket.getaddrinfo, pwd.getpwnam, grp.getgrnam
GUEST_ACCOUNTS = ("grid", "oracle", "hacluster", "asmadmin", "asmdba", "oinstall", "dba", "haclient", "disk")


def _loopback_only(host, *arguments, **options):
    if host not in ("127.0.0.1", "localhost"):
        raise socket.gaierror(f"an example may reach only the lab, not {host}")
    return _getaddrinfo(host, *arguments, **options)


socket.getaddrinfo = _loopback_only
pwd.getpwnam = lambda name: pwd.getpwuid(0) if name in GUEST_ACCOUNTS else _getpwnam(name)
grp.getgrnam = lambda name: grp.getgrgid(0) if name in GUEST_ACCOUNTS else _getgrnam(name)
