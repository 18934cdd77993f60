#compdef pjit
# SPDX-License-Identifier: GPL-2.0-only
# zsh completion for pjit. It reads commands and options from --help, so it cannot go stale.

local line name value text action MATCH MBEGIN MEND
local -a match mbegin mend commands specs

if ((CURRENT == 2)); then
	for line in ${(f)"$(_call_program commands $words[1] --help 2>/dev/null)"}; do
		[[ $line == (#b)'  '([a-z][a-z-]#)'  '' '#(*) ]] && commands+=("$match[1]:$match[2]")
	done
	_describe command commands && return
	_arguments '--help[list the commands]' '--version[show the version]'
	return
fi

for line in ${(f)"$(_call_program options $words[1] ${(q)words[2]} --help 2>/dev/null)"}; do
	[[ $line =~ '^ +(-[^ ,]+(, -[^ ,=]+)*)([ =]([^ ]+))? *(.*)' ]] || continue
	value=$match[4] text=${match[5]//(#m)[][\\]/\\$MATCH}
	[[ $value == \[* ]] && value= # it may be left out, and is no file
	[[ $value == DIR ]] && action='_files -/' || action=_files
	for name in ${(s:, :)match[1]}; do
		[[ -z $value ]] || { [[ $name == --* ]] && name+='=' || name+='+' }
		specs+=("*${name}[$text]${value:+:${value//:/\\:}:$action}")
	done
done
shift words
((CURRENT--))
_arguments -s $specs
