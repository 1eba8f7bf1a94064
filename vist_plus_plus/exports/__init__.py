"""Write a dataset for other places and tools."""

from vist_plus_plus.exports.coco import export_coco
from vist_plus_plus.exports.hub import export_dataset
from vist_plus_plus.exports.trl import export_trl

__all__ = ["export_coco", "export_dataset", "export_trl"]
