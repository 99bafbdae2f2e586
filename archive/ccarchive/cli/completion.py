import click
from click.shell_completion import get_completion_class

# Bash cuts words at "@" and ":", which click's own script does not undo. "$2" is the last piece.
_BASH = """\
_ccarchive_completion() {
    local line=${COMP_LINE:0:COMP_POINT} words type value
    read -ra words <<< "$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    local last=$((${#words[@]} - 1))
    local kept=${words[last]%"$2"}
    COMPREPLY=()
    while IFS=, read -r type value; do
        [[ $type == plain ]] && COMPREPLY+=("${value#"$kept"}")
    done < <(env COMP_WORDS="$line" COMP_CWORD=$last _CCARCHIVE_COMPLETE=bash_complete "$1")
    return 0
}
complete -o default -F _ccarchive_completion ccarchive"""


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes sessions and snapshots.

    Add to ~/.bashrc: eval "$(ccarchive completion bash)"
    """
    completion = get_completion_class(shell)
    assert completion
    generated = completion(context.find_root().command, {}, "ccarchive", "_CCARCHIVE_COMPLETE")
    click.echo(_BASH if shell == "bash" else generated.source())
