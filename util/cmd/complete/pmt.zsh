#compdef pmt
# zsh completion for pmt, which itself says what fits.

local -a lines whole open
local program=${(Q)words[1]} line kind head

lines=("${(@f)$(${program/#\~/$HOME} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" \
	2>/dev/null)}")
kind=${lines[1]%%$'\t'*} head=${lines[1]#*$'\t'}

if [[ $kind == command ]]; then
	shift $((head + 1)) words
	((CURRENT -= head + 1))
	_normal
	return
fi

# The head ends in a separator, or is an option's letter. Quoting may have made it longer.
[[ -z $head ]] || compset -P "${(b)head}" || compset -P "*${(b)head[-1]}"
case $kind in
files) _files ;;
folders) _files -/ ;;
programs) _command_names -e ;;
words)
	for line in "${(@)lines[2,-1]}"; do
		line=${${${line//:/\\:}%$'\t'}/$'\t'/:}
		if [[ $line == *'\:' ]]; then open+=($line); else whole+=($line); fi
	done
	_describe pmt whole -M 'm:{a-zA-Z}={A-Za-z}' -r ',: \t\n\-' \
		-- open -M 'm:{a-zA-Z}={A-Za-z}' -S ''
	;;
esac
