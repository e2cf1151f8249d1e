"""Words read from pixels, by Tesseract."""
