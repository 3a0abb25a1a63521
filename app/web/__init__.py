"""What the API and the dashboard share that is no rule: access, errors, uploads, probes and metrics."""
