"""Every rule about scripts, sentences and words, once."""
