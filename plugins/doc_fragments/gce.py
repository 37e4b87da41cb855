class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
"""

    CREATION = r"""
options: {}
"""
