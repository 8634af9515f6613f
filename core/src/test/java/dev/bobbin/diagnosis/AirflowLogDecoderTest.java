package dev.bobbin.diagnosis;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.api.Diagnosis;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.commons.text.StringEscapeUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class AirflowLogDecoderTest {
  private static final String CAPTURES = "dev.bobbin.diagnosis.RulesTest#captures";
  private static final String TASK_FAILED =
      """
      [2027-01-04, 10:00:09 UTC] {taskinstance.py:3313} ERROR - Task failed with exception
      Traceback (most recent call last):
        File "/opt/dags/daily.py", line 7, in execute
          self.run()
      """;

  @ParameterizedTest
  @MethodSource(CAPTURES)
  void sparkOperatorLogGivesSameDiagnosis(String name) throws IOException {
    assertSameDiagnosis(
        name,
        line -> "[2027-01-04, 10:00:00 UTC] {spark_submit.py:644} INFO - " + line.strip() + "\r",
        TASK_FAILED
            + "airflow.exceptions.AirflowException: Cannot execute: spark-submit job.py. Error code is: 1.\n"
            + "Last spark-submit output:\njava.lang.IllegalStateException: a late line\n");
  }

  @ParameterizedTest
  @MethodSource(CAPTURES)
  void airflow3JsonLogGivesSameDiagnosis(String name) throws IOException {
    assertSameDiagnosis(
        name,
        line ->
            "{\"timestamp\":\"2027-01-04T10:00:00.198527Z\",\"level\":\"info\",\"event\":\""
                + StringEscapeUtils.escapeJson(line)
                + "\",\"logger\":\"airflow.task.hooks.SubprocessHook\",\"lineno\":99}",
        "{\"timestamp\":\"2027-01-04T10:00:09.199688Z\",\"level\":\"error\",\"event\":\"Task failed with exception\","
            + "\"logger\":\"task\",\"error_detail\":[{\"exc_type\":\"AirflowException\"}]}\n");
  }

  @ParameterizedTest
  @MethodSource(CAPTURES)
  void airflow3DownloadedLogGivesSameDiagnosis(String name) throws IOException {
    assertSameDiagnosis(
        name,
        line ->
            "[2027-01-04T10:00:00.198527Z] INFO - "
                + line
                + " source=airflow.task.hooks.SubprocessHook  loc=subprocess.py:99 ",
        "[2027-01-04T10:00:09.199688Z] ERROR - Task failed with exception source=task AirflowException: Bash command failed.\n");
  }

  @Test
  void exceptionInAirflowTaskCodeIsReported() throws IOException {
    assertThat(LogFileDiagnoser.diagnose("log", TASK_FAILED + "KeyError: 'day'\n").orElseThrow())
        .extracting(Diagnosis::place, it -> it.evidence().get(1))
        .containsExactly("/opt/dags/daily.py:7", "KeyError: 'day'");
  }

  private static void assertSameDiagnosis(
      String name, UnaryOperator<String> lineFormatter, String trailer) throws IOException {
    String log = Files.readString(RulesTest.FIXTURE_DIRECTORY.resolve(name));
    Optional<Diagnosis> expected = LogFileDiagnoser.diagnose("log", log);

    assertThat(
            LogFileDiagnoser.diagnose(
                "log", log.lines().map(lineFormatter).collect(joining("\n", "", "\n" + trailer))))
        .isEqualTo(expected);
  }
}
