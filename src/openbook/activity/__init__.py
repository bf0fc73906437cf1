"""What users have asked and done, and who may read that: conversations, gaps, usage, complaints and the audit log."""
