# shellcheck shell=bash
# Apptainer sources this inside a container, if NCCL_VAULT_APPTAINER_HOOK named it to the launcher.
# It brings back the variables of the hand-over that --cleanenv or --containall has dropped. It runs
# in Apptainer's own shell, so the image needs none.

_nccl_vault_restore() {
  local data='' escape='\x' part=ENV_VAULT_PART_0 item name value
  # Apptainer adds the variables that it passes on only after this script.
  local outside=$'\n'${__exported_env__-}$'\n'
  while [[ -v $part ]]; do
    data+=${!part}
    unset "$part"
    part=ENV_VAULT_PART_$((${part##*_} + 1))
  done
  [[ $outside != *$'\n'NCCL_ENV_PLUGIN=[Nn][Oo][Nn][Ee]$'\n'* ]] || return 0

  local IFS=,
  for item in $data; do
    name=${item%%=*} value=${item#*=}
    case $name in
      -*) unset "${name#-}" && continue ;;
      +*) name=${name#+} ;;
      *)
        # With no lock, a value of the image or of --env stays. So does one from outside, unless it
        # names a file there.
        [[ ! -v $name ]] || continue
        [[ $outside != *$'\n'$name=* || $value == %2F.nccl-vault%2F* ]] || continue
        ;;
    esac
    value=$(printf '%b.' "${value//[%]/"$escape"}")
    export "$name=${value%.}"
  done
}

# An image that is a plain folder lacks the script that takes in the APPTAINERENV_ variables.
# shellcheck source=/dev/null
[[ -e /.singularity.d/env/99-base.sh ]] || source /.inject-apptainer-env.sh
_nccl_vault_restore
