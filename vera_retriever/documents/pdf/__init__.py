"""What a PDF page stores, cut down to what a person sees."""
