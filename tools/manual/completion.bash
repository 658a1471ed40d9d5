# shellcheck shell=bash
# Completion for iwarp. It asks the command's own --help, so it knows every option.

_iwarp_subcommands() { sed -n '/^Subcommands:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p'; }

_iwarp() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local command=("${COMP_WORDS[0]/#\~\//$HOME/}") help choices value index
    COMPREPLY=()

    help=$("${command[@]}" --help 2>/dev/null)
    for ((index = 1; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            if declare -F _command_offset >/dev/null; then
                _command_offset $((index + 1))
            elif [[ $previous == -- ]]; then
                mapfile -t COMPREPLY < <(compgen -c -- "$current")
            fi
            return
        elif _iwarp_subcommands <<<"$help" | grep -qxF -- "${COMP_WORDS[index]}"; then
            command+=("${COMP_WORDS[index]}")
            help=$("${command[@]}" --help 2>/dev/null)
        fi
    done

    if [[ $previous =~ ^--[a-z-]+$ ]]; then
        value=$(sed -n "s/^  \(-.,\)\?$previous \([^ ]*|[^ ]*\).*/\2/p" <<<"$help")
    fi
    if [[ ${value-} ]]; then
        choices=${value//|/ }
    elif [[ $current == -* ]]; then
        choices=$(sed -n 's/^  \(-[^ ]*\).*/\1/p' <<<"$help" | tr , ' ')
    else
        choices=$(_iwarp_subcommands <<<"$help")
    fi
    # With no choices, bash offers file names.
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _iwarp iwarp
