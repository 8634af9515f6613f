package dev.bobbin.supervisor;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * An application's progress, as reported by Spark's REST API.
 *
 * @param active false for a stream that is waiting for data, and for a driver that is running no
 *     job
 * @param fingerprint an opaque value that changes whenever a task ends, or reads or writes a record
 * @param batches the running streaming batches
 */
record ProgressSnapshot(boolean active, String fingerprint, Set<String> batches) {
  private static final List<String> COUNTERS =
      List.of(
          "stageId",
          "attemptId",
          "numCompleteTasks",
          "inputBytes",
          "inputRecords",
          "outputBytes",
          "outputRecords",
          "shuffleReadRecords",
          "shuffleWriteRecords",
          "diskBytesSpilled");

  /**
   * {@code restClient} fetches a REST path relative to the application, and returns an empty list
   * if Spark has no such endpoint.
   */
  static ProgressSnapshot read(IOFunction<String, List<Map<?, ?>>> restClient) throws IOException {
    List<Map<?, ?>> stages = restClient.apply("stages?status=active");
    List<Map<?, ?>> queries =
        filterByField(
            restClient.apply("sql?details=false&planDescription=false&length=100000"),
            "status",
            "RUNNING");
    List<Map<?, ?>> streamingBatches = restClient.apply("streaming/batches?status=processing");
    Set<String> batches = new TreeSet<>();
    streamingBatches.forEach(batch -> batches.add("batch " + batch.get("batchId")));
    boolean continuous = false;
    for (Map<?, ?> query : queries) {
      // NAME\nid = ...\nrunId = ...\nbatch = 7
      String batch =
          StringUtils.substringAfter(String.valueOf(query.get("description")), "\nrunId = ");
      continuous |= batch.endsWith("batch = init");
      if (batch.matches("(?s).*batch = \\d+")) {
        batches.add(
            "batch "
                + StringUtils.substringAfterLast(batch, ' ')
                + " of "
                + StringUtils.substringBefore(batch, '\n'));
      }
    }
    // A receiver's task, like a continuous query's, runs indefinitely even if there is no data.
    boolean hasNonReceiverStage =
        stages.stream()
            .anyMatch(stage ->
                !String.valueOf(stage.get("description"))
                    .startsWith("Streaming job running receiver"));
    boolean active =
        !batches.isEmpty() || (!continuous && (hasNonReceiverStage || !queries.isEmpty()));
    long completedTaskCount =
        active
            ? restClient.apply("allexecutors").stream()
                .mapToLong(it -> NumberUtils.toLong(String.valueOf(it.get("completedTasks"))))
                .sum()
            : 0;
    String counters =
        stages.stream()
            .map(stage ->
                COUNTERS.stream().map(name -> String.valueOf(stage.get(name))).toList().toString())
            .sorted()
            .collect(Collectors.joining());
    return new ProgressSnapshot(
        active,
        completedTaskCount
            + counters
            + batches
            + queries.stream().map(it -> String.valueOf(it.get("id"))).toList(),
        batches);
  }

  private static List<Map<?, ?>> filterByField(
      List<Map<?, ?>> items, String fieldName, String value) {
    return items.stream().filter(it -> value.equals(it.get(fieldName))).toList();
  }
}
