# fish completion for pmt, which itself says what fits.

function __pmt_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l last (string replace --all --regex '["\'\\\\]' '' -- "$typed")
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -e words[1]
    type --query $program; or return

    set -l lines ($program --complete $words "$last" 2>/dev/null)
    set -l answer (string split --max 1 \t -- $lines[1])
    set -l head "$answer[2]"
    set -l item (string sub --start (math 1 + (string length -- "$head")) -- "$last")
    set -e lines[1]

    switch "$answer[1]"
        case command
            test $head -eq 0; or set -e words[1..$head]
            complete --do-complete (string join ' ' -- (string escape -- $words) "$typed")
            return
        case files
            set lines (__fish_complete_path "$item")
        case folders
            set lines (__fish_complete_directories "$item" '')
        case programs
            set lines (complete --do-complete "$item")
    end
    string join \n -- "$head"$lines
end

complete --command pmt --no-files --arguments '(__pmt_complete)'
