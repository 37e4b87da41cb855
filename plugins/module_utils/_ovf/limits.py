"""Packages are untrusted. Whatever they can make us hold or count has a limit; docs/appliances.md lists them."""

DESCRIPTOR_BYTES = 8 << 20
DESCRIPTOR_DEPTH = 40
DESCRIPTOR_NODES = 200_000  # elements, attributes and the entries of list attributes
TAG_BYTES = 1 << 20
NAMESPACE_CHARACTERS = 200
ATTRIBUTES = 100  # of one element
NAME_CHARACTERS = 1024
DEFAULT_CHARACTERS = 65535  # of a property, as in vim.vApp.PropertyInfo
LABEL_CHARACTERS = 4096  # longer labels and descriptions are cut
HARDWARE_ITEMS = 4096
SYSTEMS = 64
DEPLOYMENT_OPTIONS = 256
PROPERTIES = 2000
MANIFEST_BYTES = 1 << 20
MEMBERS = 1024
TAR_HEADER_BYTES = 8 << 10
EXPANDED_BYTES = 64 << 30  # of a gzip file that is no disk; a disk's limit follows from its capacity
