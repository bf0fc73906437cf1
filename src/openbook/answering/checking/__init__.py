"""Whether sources support a text, claim by claim."""
