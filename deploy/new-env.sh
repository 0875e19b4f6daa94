#!/bin/sh
# Writes the .env that docker-compose.yml needs, with new secrets: deploy/new-env.sh [PUBLIC_URL]
set -euC
umask 077

url=${1:-http://localhost:8000}
case $url in
  *[!A-Za-z0-9:/._-]*) echo "new-env.sh: the address may hold only letters, digits and : / . _ -" >&2; exit 2 ;;
  http://?* | https://?*) ;;
  *) echo "new-env.sh: the address must start with https:// or http://" >&2; exit 2 ;;
esac
if [ -e .env ]; then
  echo "new-env.sh: .env exists already, and the database knows only the password in it" >&2
  exit 2
fi

secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

cat > .env <<END
# Web, worker and scheduler read every OPWATCH_ variable in this file.
OPWATCH_PUBLIC_URL=$url
OPWATCH_GITHUB_WEBHOOK_SECRET=$(secret)
OPWATCH_GITHUB_APP_ID=
OPWATCH_GITHUB_KEY_FILE=

POSTGRES_PASSWORD=$(secret)
BROKER_PASSWORD=$(secret)
WAKE_BROKER_PASSWORD=$(secret)
CPU_RUNNER_TOKEN=opw_$(secret)
CUDA_RUNNER_TOKEN=opw_$(secret)
ROCM_RUNNER_TOKEN=opw_$(secret)
END
echo "Wrote .env. Keep a copy with your backups."
