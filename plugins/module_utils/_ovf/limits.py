"""Packages are untrusted. Whatever they can make us hold or count has a limit; docs/appliances.md lists them."""

DESCRIPTOR_BYTES = 8 << 20
DESCRIPTOR_DEPTH = 40
DESCRIPTOR_NODES = 200_000  # elements and attributes; the vCenter appliance has about 10,000
TAG_BYTES = 1 << 20
NAMESPACE_CHARACTERS = 200
SYSTEMS = 64
DEPLOYMENT_OPTIONS = 256
PROPERTIES = 2000
MANIFEST_BYTES = 1 << 20
MEMBERS = 1024
TAR_HEADER_BYTES = 8 << 10
EXPANDED_BYTES = 64 << 30  # of a gzip file that is no disk; a disk's limit follows from its capacity
