"""A laboratory for the theory of in-context learning.

The public names are listed in ``__init__.pyi``. They load on first use, so that a job imports only
what it needs.
"""

import lazy_loader

__version__ = "0.4.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
