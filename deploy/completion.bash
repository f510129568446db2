# Completion for marginctl and margind. Commands and options come from their own --help.
_margind()
{
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local commands command='' word words=''
	commands=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ -z $command ]] && grep -qxF -e "$word" <<<"$commands" && command=$word
	done
	if [[ $current == -* ]]; then
		words=$("$1" ${command:+"$command"} --help |
			sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\2/p')
	elif [[ $previous == --verdict ]]; then
		words='stable unstable unknown skipped'
	elif [[ -z $command && ($previous != -* || $previous == --json) ]]; then
		words=$commands
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _margind marginctl margind
