"""`sotter-small`: a captioner describes the photos, and a fine-tuned writer turns that into the marked story."""
