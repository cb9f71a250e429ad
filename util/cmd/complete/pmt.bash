# bash completion for pmt, which itself says what fits.
# shellcheck shell=bash

_pmt() {
	local line=${COMP_LINE:0:COMP_POINT} words=() starts=() piece i

	# bash also splits at ':' and '='. Join the pieces that had no blank between them.
	for ((i = 0; i <= COMP_CWORD; i++)); do
		if ((i == 0)) || [[ $line == [[:blank:]]* ]]; then
			line=${line#"${line%%[![:blank:]]*}"}
			words+=("") starts+=("$i")
		fi
		piece=${COMP_WORDS[i]}
		((i < COMP_CWORD)) || piece=$line
		words[-1]+=${piece//[\"\'\\]/}
		line=${line:${#piece}}
	done
	# What is offered replaces only the last piece. $2 would say which, but not behind sudo.
	[[ $piece != *[:=] || $piece == *[\"\']* ]] || piece=
	piece=${piece//[\"\'\\]/}

	local kind head word names=()
	{
		IFS=$'\t' read -r kind head
		while IFS=$'\t' read -r word _; do names+=("$word"); done
	} < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
	[[ ${COMP_WORDS[COMP_CWORD - 1]} != *[\<\>] ]] || kind=files

	COMPREPLY=()
	case $kind in
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	programs) _pmt_programs "$piece" ;;
	command)
		if declare -F _command_offset >/dev/null; then
			_command_offset "${starts[head + 1]}"
		elif ((head + 2 == ${#words[@]})); then
			_pmt_programs "$piece"
		else
			compopt -o default
		fi
		;;
	words)
		local kept=${words[-1]%"$piece"}
		for word in "${names[@]}"; do
			# A listing, of type '?', leaves out the head.
			if ((COMP_TYPE != 63 || ${#names[@]} == 1)); then
				word=$head$word
				word=${word:${#kept}}
			fi
			COMPREPLY+=("$word")
		done
		[[ ${names[0]-} != *: ]] || compopt -o nospace
		;;
	esac
}

_pmt_programs() {
	compopt -o filenames
	mapfile -t COMPREPLY < <(compgen -c -- "$1")
}

complete -F _pmt pmt
