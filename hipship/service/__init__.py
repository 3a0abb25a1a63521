"""The rules of the service, by domain. The API, the dashboard, the commands and the jobs all call these."""
