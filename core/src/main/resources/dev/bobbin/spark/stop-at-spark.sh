# shellcheck shell=bash
# Set as BASH_ENV, so that every bash script sources it first. If the script is Spark's spark-submit,
# prints its path, arguments and environment variables, and exits without running it.

bobbin_arguments=()
while IFS= read -r -d '' bobbin_argument; do
  bobbin_arguments+=("$bobbin_argument")
done <"/proc/$$/cmdline"
bobbin_script=$(readlink -f -- "${bobbin_arguments[1]:-.}") || true
if [[ $bobbin_script == */spark-submit && -f ${bobbin_script%/*}/load-spark-env.sh ]]; then
  printf '\0bobbin\0%s' "$bobbin_script"
  printf '\0%s' "${bobbin_arguments[@]:2}"
  printf '\0bobbin\0'
  exec env -0
fi
