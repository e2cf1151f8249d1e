"""The vision-language model at work on pages, with everything that can be reused kept."""
