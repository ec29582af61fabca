# shellcheck shell=bash
# Bash completion for nccl-vault(1).

_nccl_vault() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
  local options=
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    choices='lint diff apply history check show login pin env exec explain import sync refresh --help --version'
  else
    # With no choices, bash completes file names.
    case ${COMP_WORDS[1]}:$previous in
      *:--nccl | *:--file) ;;
      *:--ignore | *:--cas | *:--delay | *:--diff | *:-n | *:--job | *:--using) ;;
      lint:*) options='--nccl --ignore --json --help' ;;
      diff:*) options='--nccl --prune --keep --reveal --exit-code --json --help' ;;
      apply:*) options='--nccl --prune --keep --reveal --cas --yes --ignore --help' ;;
      history:*) choices='--nccl -n --reveal --json --help' ;;
      explain:--format) choices='conf' ;;
      explain:*) options='--nccl --job --using --last --list --format --diff --json --help' ;;
      refresh:*) options='--help' ;;
      sync:*) options='--nccl --delay --help' ;;
      import:--format) choices='json conf' ;;
      import:*) options='--environment --format --help' ;;
      check:*) choices='--nccl --strict --record --ignore --json --help' ;;
      show:*) choices='--nccl --file --all --reveal --json --help' ;;
      pin:* | login:*) choices='--nccl --help' ;;
      env:--format) choices='sh conf' ;;
      env:*) choices='--plugin --file --ignore --nccl --format --help' ;;
      exec:--) mapfile -t COMPREPLY < <(compgen -c -- "$word") && return ;;
      exec:*) [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]] || choices='-- --plugin --file --ignore --nccl --help' ;;
    esac
  fi
  [[ $word != -* ]] || choices+=$options
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _nccl_vault nccl-vault
