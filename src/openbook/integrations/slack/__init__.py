"""The Slack bot that `openbook slack` runs."""
