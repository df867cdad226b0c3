"""Stops a build that would install an empty package. All of the package's settings are in pyproject.toml."""

import setuptools

# The pip of Ubuntu 22.04, and so of JetPack 6, builds with the system's setuptools in place of the one that is asked
# for. Before 61, that ignores pyproject.toml and makes a package named UNKNOWN.
if int(setuptools.__version__.partition(".")[0]) < 61:
    raise SystemExit("This pip is too old to build edgebear. Run `pip install -U pip`, and then install again.")

setuptools.setup()
