"""VIST++: visual stories whose character mentions point at the people in the photos."""

__version__ = "0.2.1"
