# shellcheck shell=bash
# Runs the commands of a page of the manual in the calling shell, as a reader would.
#
# A command in an `sh` block must succeed. One in a `console` block follows "$ ", and must print the
# lines below it, or succeed if there are none. There "..." stands for any text. Times and job ids
# may differ. `cat FILE` shows the reader a file to write, and so writes it.

# split_page FILE HEADING FOLDER writes LINE.command and any LINE.shown, and prints each LINE.
split_page() {
  awk -v heading="## $2" -v folder="$3" '
    BEGIN { here = heading == "## -" }
    !kind && /^## / { here = index($0, heading) == 1 }
    /^```/ { kind = kind ? "" : $0; next }
    !here && heading != "## " { next }
    kind != "```sh" && kind != "```console" { next }
    !goes_on && (kind == "```sh" || sub(/^\$ /, "")) {
      file = folder "/" NR
      goes_on = 1
      print NR
      if (kind == "```console") printf "" >(file ".shown")
    }
    !goes_on { print >(file ".shown"); next }
    {
      print >(file ".command")
      in_document = /<<END$/ || in_document && $0 != "END"
      goes_on = in_document || /[\\|]$/
    }' "$1"
}

without_noise() {
  sed -E 's/[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]+Z?/TIME/g; s/(job )[0-9]+/\1ID/g; s/[0-9.]+ ms\b/MS/g' "$1"
}

# prints_as_shown PRINTED SHOWN
prints_as_shown() {
  local pattern
  pattern=$(without_noise "$2" | sed 's/[][\\*?(|]/\\&/g')
  pattern=${pattern//$'...\n'/*}
  pattern=${pattern//$'\n...'/*}
  # shellcheck disable=SC2053
  [[ $(without_noise "$1") == ${pattern//.../*} ]]
}

# follow PAGE [HEADING] follows the section whose heading starts so, or the whole page. The heading -
# is the part before the first section. It adds all that is printed to the file in FOLLOWED, if that
# is set, and exits at the end if anything was wrong.
follow() {
  local _folder _lines _line _at _status _wrong=0
  _folder=$(mktemp -d)
  mapfile -t _lines < <(split_page "$ROOT/$1" "${2:-}" "$_folder")
  ((${#_lines[@]} > 0)) || die "$1 has no commands${2:+ under $2}"
  for _line in "${_lines[@]}"; do
    _at=$_folder/$_line _status=0
    if [[ $(<"$_at.command") =~ ^cat\ ([a-z_.]+)$ ]]; then cp -- "$_at.shown" "${BASH_REMATCH[1]}"; fi
    eval "$(<"$_at.command")" &>"$_at.printed" </dev/null || _status=$?
    cat -- "$_at.printed" >>"${FOLLOWED:-/dev/null}"
    if [[ -e $_at.shown ]] && ! prints_as_shown "$_at.printed" "$_at.shown"; then
      note "$1:$_line does not show what the command printed:"$'\n'"$(<"$_at.printed")"
    elif ((_status != 0)) && ! grep -qsvx '\.\.\.' "$_at.shown"; then
      note "$1:$_line failed:"$'\n'"$(<"$_at.printed")"
    else
      continue
    fi
    _wrong=$((_wrong + 1))
  done
  rm -rf -- "$_folder"
  ((_wrong == 0)) || die "$_wrong commands of $1 went wrong"
}
