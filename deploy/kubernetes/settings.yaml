# The database's address and the storage's keys are in the Secret `hipship`: see docs/how-to/deploy.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hipship
data:
  HIPSHIP_STORAGE_URL: s3://hipship
  HIPSHIP_S3_ENDPOINT: https://s3.example.com
  HIPSHIP_S3_REGION: us-east-1
