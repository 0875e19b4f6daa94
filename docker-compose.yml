# First run deploy/new-env.sh. See docs/deployment.md.

x-service: &service
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-alive: &alive
  test: [CMD-SHELL, "find /tmp/alive -mmin -2 | grep -q ."]
  interval: 15s
  start_period: 60s

x-server-environment: &server-environment
  OPWATCH_DATABASE_URL: postgres://opwatch:${POSTGRES_PASSWORD:?run deploy/new-env.sh}@postgres:5432/opwatch
  OPWATCH_BROKER_URL: redis://:${BROKER_PASSWORD:?run deploy/new-env.sh}@broker:6379/0
  OPWATCH_WAKE_BROKER_URL: redis://:${WAKE_BROKER_PASSWORD:?run deploy/new-env.sh}@wake-broker:6379/0
  OPWATCH_ALLOWED_HOSTS: web,localhost,127.0.0.1,${OPWATCH_ALLOWED_HOSTS:-}
  OPWATCH_PROXY_COUNT: ${OPWATCH_PROXY_COUNT:-1}
  OPWATCH_LOG_FORMAT: ${OPWATCH_LOG_FORMAT:-json}
  OPWATCH_LOG_LEVEL: ${OPWATCH_LOG_LEVEL:-INFO}
  OPWATCH_ALIVE_FILE: /tmp/alive

x-server: &server
  <<: *service
  build: {context: ., target: server}
  env_file: [.env]
  environment: *server-environment
  volumes: ["server:/data"]
  networks: [default, stores]
  stop_grace_period: 30s
  depends_on:
    prepare: {condition: service_completed_successfully}
    broker: {condition: service_healthy}
    wake-broker: {condition: service_healthy}

x-runner-environment: &runner-environment
  OPWATCH_RUNNER_URL: http://web:8000
  OPWATCH_RUNNER_SANDBOX: bubblewrap
  OPWATCH_RUNNER_LOG_FORMAT: ${OPWATCH_LOG_FORMAT:-json}
  OPWATCH_RUNNER_ALIVE_FILE: /tmp/alive
  # A runner must not read .env, so these are passed on one by one.
  OPWATCH_RUNNER_JOBS: "${OPWATCH_RUNNER_JOBS:-}"
  OPWATCH_RUNNER_DISK_GB: "${OPWATCH_RUNNER_DISK_GB:-}"
  OPWATCH_RUNNER_KEEP_DAYS: "${OPWATCH_RUNNER_KEEP_DAYS:-}"
  OPWATCH_RUNNER_READABLE: "${OPWATCH_RUNNER_READABLE:-}"
  OPWATCH_RUNNER_RUN_DISK_GB: "${OPWATCH_RUNNER_RUN_DISK_GB:-}"
  OPWATCH_RUNNER_RUN_PROCESSES: "${OPWATCH_RUNNER_RUN_PROCESSES:-}"

# A runner gets its token, and shares no network with the database or the server's broker.
x-runner: &runner
  <<: *service
  networks: [runners]
  security_opt:
    - no-new-privileges:true
    - seccomp=unconfined # bubblewrap creates namespaces,
    - apparmor=unconfined # mounts in them,
    - systempaths=unconfined # and needs a /proc of its own, which Docker's masks forbid
  healthcheck: *alive
  stop_grace_period: 30s
  depends_on:
    web: {condition: service_healthy}

x-redis: &redis
  <<: *service
  image: redis:7
  user: redis
  healthcheck:
    test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
    interval: 5s

services:
  postgres:
    <<: *service
    image: postgres:15
    user: postgres
    environment:
      POSTGRES_USER: opwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-env.sh}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --no-locale
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [stores]
    shm_size: 256m
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, opwatch]
      interval: 5s
      start_period: 60s

  # Neither Redis holds any state, so neither saves.
  broker:
    <<: *redis
    command: [redis-server, --save, "", --requirepass, "${BROKER_PASSWORD:?run deploy/new-env.sh}"]
    environment:
      REDISCLI_AUTH: ${BROKER_PASSWORD:?run deploy/new-env.sh}
    networks: [stores]

  wake-broker:
    <<: *redis
    command: [redis-server, --save, "", --requirepass, "${WAKE_BROKER_PASSWORD:?run deploy/new-env.sh}"]
    environment:
      REDISCLI_AUTH: ${WAKE_BROKER_PASSWORD:?run deploy/new-env.sh}
    networks: [default, runners]

  prepare:
    <<: *server
    command: [opwatch, prepare]
    restart: "no"
    environment:
      <<: *server-environment
      OPWATCH_BUNDLED_RUNNERS: >-
        bundled-cpu=${CPU_RUNNER_TOKEN:?run deploy/new-env.sh}
        bundled-cuda=${CUDA_RUNNER_TOKEN:?run deploy/new-env.sh}
        bundled-rocm=${ROCM_RUNNER_TOKEN:?run deploy/new-env.sh}
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *server
    command: [opwatch, web, --bind, "0.0.0.0:8000"]
    ports: ["${WEB_LISTEN:-127.0.0.1:8000}:8000"]
    networks: [default, stores, runners]
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://localhost:8000/readyz"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *server
    command: [opwatch, worker, --queue, verdicts, --queue, background]
    healthcheck: *alive

  visitor-worker:
    <<: *server
    command: [opwatch, worker, --queue, visitors]
    cpu_shares: 128 # of 1024: a process's own niceness counts only within its container
    healthcheck: *alive

  scheduler:
    <<: *server
    command: [opwatch, scheduler]
    healthcheck: *alive

  runner:
    <<: *runner
    build: {context: ., target: runner}
    command: [opwatch, runner, --backend, cpu]
    environment:
      <<: *runner-environment
      OPWATCH_RUNNER_TOKEN: ${CPU_RUNNER_TOKEN:?run deploy/new-env.sh}
    volumes: ["runner-cpu:/data"]

  runner-cuda:
    <<: *runner
    profiles: [cuda]
    build:
      context: .
      target: runner
      args: {BASE: "nvidia/cuda:12.8.1-devel-ubuntu24.04", EXTRA: cuda12}
    command: [opwatch, runner, --backend, cuda]
    environment:
      <<: *runner-environment
      OPWATCH_RUNNER_TOKEN: ${CUDA_RUNNER_TOKEN:?run deploy/new-env.sh}
    volumes: ["runner-cuda:/data"]
    healthcheck:
      <<: *alive
      start_period: 15m # it first compiles and tests its kernels
    deploy:
      resources:
        reservations:
          # Not `driver: nvidia`, which mounts over a part of /proc: bubblewrap then gets none of its own.
          devices: [{driver: cdi, device_ids: [nvidia.com/opwatch=all], capabilities: [gpu]}]

  runner-rocm:
    <<: *runner
    profiles: [rocm]
    build:
      context: .
      target: runner
      args: {BASE: "rocm/dev-ubuntu-24.04:7.0-complete", EXTRA: rocm}
    command: [opwatch, runner, --backend, rocm]
    environment:
      <<: *runner-environment
      OPWATCH_RUNNER_TOKEN: ${ROCM_RUNNER_TOKEN:?run deploy/new-env.sh}
    volumes: ["runner-rocm:/data"]
    healthcheck:
      <<: *alive
      start_period: 15m
    devices: [/dev/kfd, /dev/dri]
    group_add: ["${GPU_GROUP:-video}"] # the host's group of those devices, by number

networks:
  default:
  stores: {internal: true}
  runners:

volumes:
  postgres:
  server:
  runner-cpu:
  runner-cuda:
  runner-rocm:
