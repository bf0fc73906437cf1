"""Improve: question sets, metrics, a verdict for each question, tuning and reports."""
