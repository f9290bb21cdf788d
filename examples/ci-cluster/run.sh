# The steps that pipeline.sh and cleanup.sh share. Set TERRAFORM=tofu for OpenTofu.

tf() {
  "${TERRAFORM:-terraform}" -chdir="$(dirname "$0")/cluster" "$@"
}

# open_run OWNER attaches to the run's state, which lies in Consul beside the pools.
open_run() {
  state="ci-states/$1"
  export TF_VAR_owner="$1"
  tf init -input=false -reconfigure -backend-config="path=$state"
}

# close_run destroys what the state holds, machines before addresses, and then the state.
# It waits out the state lock of a run that was killed.
close_run() {
  tf destroy -input=false -auto-approve -lock-timeout=2m &&
    consul kv delete -recurse "$state/" &&
    consul kv delete "$state"
}
