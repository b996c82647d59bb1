#!/usr/bin/env bash
# Installs the base package into a new environment outside the checkout, and uses it there.
#
#   scripts/check_install.sh [--lowest] [--extra server|spark|llm]... [SOURCE]
#
# SOURCE is what to install, such as a git URL. Without one, it is a wheel built from this checkout.
# --lowest takes each dependency at its lower bound, in place of the versions in constraints.txt.
# Each extra is then added alone to the base package, by the command that eccr suggests, and used.
set -euo pipefail
extras=() lowest=
[ "${1:-}" != --lowest ] || { lowest=yes && shift; }
while [ "${1:-}" = --extra ]; do
  extras+=("$2")
  shift 2
done
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"
cp "$checkout/constraints.txt" .
[ -z "$lowest" ] || sed -nE 's/.*"([a-z0-9-]+)(\[.*\])?>=([0-9.]+)".*/\1==\3/p' "$checkout/pyproject.toml" >constraints.txt
pinned=(--quiet --no-compile --constraint "$work/constraints.txt")

# The command that each extra is for.
needs_server() { exec env/bin/eccr serve --model demo-model --port 0; }
needs_spark() { env/bin/eccr fit --catalog catalog.csv --orders orders.csv --engine spark --model on-spark; }
needs_llm() { env/bin/eccr train --model demo-model --steps 2 --patience 0.05; }

check_server() {
  local address path deadline=$((SECONDS + 120))
  needs_server >server.log &
  until address=$(grep -so -m1 'http://[0-9.:]*' server.log); do
    kill -0 $!
    ((SECONDS < deadline))
    sleep 0.2
  done
  for path in "" docs openapi.json $(cd env/lib/*/site-packages/eccr/server && find static -type f); do
    curl -fsS --noproxy '*' -o /dev/null "$address/$path"
  done
  curl -fsS --noproxy '*' "$address/v1/recommendations?item_id=nova-20&k=1" | grep -F "Fits your Nova 20"
  for path in metrics v1/review/weakest v1/review/labelling/pairs?labeller=check v1/review/results; do
    curl -fsS --noproxy '*' -o /dev/null -H "Authorization: Bearer $(cat demo-model/server-token)" "$address/$path"
  done
  kill $!
  wait $!
}

check_spark() {
  needs_spark
  env/bin/eccr recommend --model on-spark nova-20 -k 1 | grep -F "Fits your Nova 20"
}

check_llm() {
  needs_llm
  env/bin/eccr evaluate --model demo-model --protocol paper --queries 50 | grep -F eccr-lm
}

python3 -m venv env
[ $# -gt 0 ] || env/bin/pip wheel --quiet --no-deps "$checkout"
env/bin/pip install "${pinned[@]}" "${1:-$(echo ./eccr-*.whl)}"
env/bin/python -c "import importlib.util, sys; sys.exit(importlib.util.find_spec('torch') is not None)"
ls env/lib/*/site-packages/eccr/kernels/__pycache__/*.nbc >/dev/null  # the build compiled them
env/bin/eccr demo
env/bin/eccr evaluate --model demo-model --report report.html
env/bin/python -c "
from eccr.sample.shop import generate
shop = generate()
shop.catalog.write_csv('catalog.csv')
shop.orders.write_csv('orders.csv')"

for extra in server spark llm; do
  ("needs_$extra") 2>"$extra.advice" && exit 1
  grep -F -A1 "eccr[$extra]" "$extra.advice"
done

# Going back to a copy of the base environment keeps its compiled kernels.
mv env base
for extra in "${extras[@]}"; do
  cp -al base env
  eval "$(grep -F -m1 ' -m pip install ' "$extra.advice")" '"${pinned[@]}"'
  "check_$extra"
  rm -rf env
done
