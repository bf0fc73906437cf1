"""Where knowledge bases are kept. All SQL is here."""
