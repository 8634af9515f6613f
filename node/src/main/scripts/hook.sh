# shellcheck shell=bash
# Set as BASH_ENV, so every bash sources it first. In the two shells that start Spark's JVMs
# (spark-class and a container's command) it substitutes this directory's bin/java for the real
# Java. In other shells it only sources the user's BASH_ENV.

if [[ -f ${BOBBIN_BASH_ENV-} && $0 != "${BASH_SOURCE[0]%/*}/bin/java" ]]; then
  # shellcheck disable=SC1090 # The user's BASH_ENV.
  . "$BOBBIN_BASH_ENV"
fi
# For pyspark, spark-class first starts Python, which must see the real JAVA_HOME.
if [[ $0 == */spark-class && ${2-} != *-shell-main && ${JAVA_HOME-} != "${BASH_SOURCE[0]%/*}" ]]; then
  export BOBBIN_NODE_JAVA=${JAVA_HOME-} JAVA_HOME=${BASH_SOURCE[0]%/*}
elif [[ ${BASH_EXECUTION_STRING-} == *"${JAVA_HOME-none}/bin/java -server "*' org.apache.spark.'* ]]; then
  # YARN has already expanded the node's JAVA_HOME in the command.
  export BOBBIN_NODE_JAVA=$JAVA_HOME
  eval "${BASH_EXECUTION_STRING%%"$JAVA_HOME/bin/java -server "*} exec ${BASH_SOURCE[0]%/*}/bin/java -server ${BASH_EXECUTION_STRING#*/bin/java -server }"
  exit
fi
