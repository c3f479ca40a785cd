{ __ordain=("$_" "$-"); builtin set +x; } 2>/dev/null
__ordain_hook() {
  local __script=${BASH_EXECUTION_STRING-} __wrappers=({{wrappers}}) __helper=({{helper}}) __bash_env=({{bashEnv}}) __argv=() __fd=() __reason=
  [[ $__script && ! ${{{guard}}-} ]] || builtin return 0
  while ((${#__wrappers[@]})); do
    [[ $__script != $__wrappers ]] || builtin return 0
    __wrappers=("${__wrappers[@]:1}")
  done

  builtin export {{guard}}=1
  if [[ $__bash_env ]]; then BASH_ENV=$__bash_env; else builtin unset -v BASH_ENV; fi
  # Restore SHLVL. At level 1, a shell whose stdin is a socket reads ~/.bashrc instead of BASH_ENV.
  if [[ {{raisesShellLevel}} == true && ${SHLVL-} == 2 ]]; then
    SHLVL=1
    [[ ! -S /dev/stdin ]] || __ordain[2]=~/.bashrc
  fi
  # This file has set PIPESTATUS, which only a fresh shell has empty.
  [[ ({{singleCommands}} == true || $__script == *[\;\&\|$'\n']* || $__script == *PIPESTATUS*) && $__script != *{{tracker}}* ]] || builtin return 0
  [[ -S {{endpoint}} && -f $__helper && -x $__helper && $BASH_VERSINFO -ge 5 && -r /proc/self/cmdline ]] || builtin return 0
  builtin mapfile -d '' __argv </proc/self/cmdline

  [[ -e /proc/self/fd/0 && -e /proc/self/fd/1 && -e /proc/self/fd/2 ]] || __reason='a standard stream is closed'
  [[ ${__ordain[1]} != *a* ]] || __reason='the shell starts with -a'
  ! builtin declare -F exec >/dev/null || __reason='the environment redefines exec'
  ! builtin shopt -q restricted_shell || __reason='the shell is restricted'
  ! builtin shopt -q login_shell || __reason='it runs in a login shell, whose profile must not run twice'
  if [[ $__reason ]]; then
    "${__helper[@]}" untracked {{endpoint}} "$__reason" "${__argv[@]}" </dev/null >/dev/null 2>&1 || builtin :
    builtin return 0
  fi
  # The helper and the shell proxy start concurrently.
  exec {__fd[0]}>&1
  exec {__fd[1]}< <(exec "${__helper[@]}" {{mode}} {{endpoint}} "${__fd[0]}" "${__argv[@]}" </dev/null)
  exec {__fd[0]}>&-
  exec "${__helper[@]}" stand-in "${__fd[1]}" "$!" "$(builtin trap -p)" "${__ordain[@]:0:2}" "$BASH" "${__argv[@]}"
}
__ordain_hook

# Bash would have expanded the name of the user's own file, and not looked it up in PATH.
if [[ -n {{bashEnv}} && ! ${__ordain[2]-} ]]; then
  builtin eval '__ordain[2]='{{bashEnvWord}}
  [[ ${__ordain[2]} != \~/* ]] || __ordain[2]=${HOME-}${__ordain[2]:1}
  [[ ${__ordain[2]} == */* ]] || __ordain[2]=./${__ordain[2]}
fi
{
  [[ ${__ordain[1]} != *x* ]] || builtin set -x
  builtin : "${__ordain[0]}"
} 2>/dev/null
if { [[ -f ${__ordain[2]-} ]]; } 2>/dev/null; then
  . "${__ordain[2]}"
fi
# A call's last argument becomes $_, so this preserves it.
__ordain_hook() { builtin unset __ordain __ordain_hook; }
{ __ordain_hook "$_"; } 2>/dev/null
