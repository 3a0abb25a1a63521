# docs/how-to/deploy.md says how to start it.
name: hipship

x-hipship: &hipship
  environment:
    HIPSHIP_DATABASE_URL: postgresql://hipship:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/hipship
    HIPSHIP_STORAGE_URL: s3://hipship
    HIPSHIP_S3_ENDPOINT: http://s3:8333
    HIPSHIP_S3_ACCESS_KEY_ID: hipship
    HIPSHIP_S3_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it to letters and digits}
    HIPSHIP_ALLOWED_HOSTS: ${HIPSHIP_ALLOWED_HOSTS:-}
    HIPSHIP_KEEP_BUILDS: ${HIPSHIP_KEEP_BUILDS:-}
    HIPSHIP_KEEP_DAYS: ${HIPSHIP_KEEP_DAYS:-}
  depends_on:
    postgres: {condition: service_healthy}
    s3: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]

services:
  app:
    <<: *hipship
    image: hipship-app
    build: {context: .., dockerfile: docker/Dockerfile, target: app}
    ports: ["127.0.0.1:8000:8000"]  # Plain HTTP: put a TLS proxy in front.
    security_opt: ["no-new-privileges:true"]
    volumes: ["app:/var/lib/hipship"]
    tmpfs: [/tmp]

  worker:
    <<: *hipship
    image: hipship-worker
    build: {context: .., dockerfile: docker/Dockerfile, target: worker}
    security_opt:
      - no-new-privileges:true
      # What bubblewrap needs: user namespaces, mounts, and a /proc with nothing masked.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    volumes: ["worker:/var/lib/hipship"]
    tmpfs: ["/tmp:exec"]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: hipship
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    healthcheck:
      # Over TCP, because the server that sets a new database up listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hipship]
      interval: 5s
      retries: 20
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only the S3 API checks keys, so every other part stays on loopback.
    command:
      - server
      - -ip=127.0.0.1
      - -master.volumePreallocate=false
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.iam=false
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: hipship
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it to letters and digits}
    healthcheck:
      # It also makes the bucket: no other container can reach the master to do that.
      test:
        - CMD-SHELL
        - >-
          wget -qO /dev/null http://127.0.0.1:8333/healthz &&
          { echo s3.bucket.list | weed shell -master=127.0.0.1:9333 | grep -qw hipship ||
          { echo s3.bucket.create -name hipship | weed shell -master=127.0.0.1:9333; false; }; }
      interval: 10s
      timeout: 30s
      retries: 20
    restart: unless-stopped
    volumes: ["s3:/data"]

volumes:
  app:
  worker:
  postgres:
  s3:
