"""One command for each weight file that the package ships."""
