package dev.bobbin.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Random;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.apache.commons.lang3.StringUtils;

class ApplicationIdMaskerTest {
  private static final String SUBMITTED_ID = "application_17_0042";

  @Property(seed = "1", tries = 3000)
  void schedulerPatternsFindSubmittedIdForAnyChunking(
      @ForAll("text") String text, @ForAll Random random) {
    ApplicationIdMasker masker = new ApplicationIdMasker(true, () -> SUBMITTED_ID);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    byte[] bytes = text.getBytes(UTF_8);
    for (int start = 0, end; start < bytes.length; start = end) {
      end = Math.min(bytes.length, start + 1 + random.nextInt(20));
      out.writeBytes(masker.filter(Arrays.copyOfRange(bytes, start, end)));
    }
    out.writeBytes(masker.drain());

    // DolphinScheduler's pattern, then Airflow's.
    String masked =
        Pattern.compile("application_\\d+_\\d+")
            .matcher(text)
            .replaceAll(id ->
                id.group().equals(SUBMITTED_ID)
                    ? SUBMITTED_ID
                    : StringUtils.capitalize(id.group()));
    String expected =
        Pattern.compile(".*\n")
            .matcher(masked)
            .replaceAll(line ->
                Pattern.compile("application[0-9_]+")
                        .matcher(line.group())
                        .results()
                        .allMatch(match -> match.group().equals(SUBMITTED_ID))
                    ? "$0"
                    : "$0This job is " + SUBMITTED_ID + "\n");
    assertThat(out.toString(UTF_8)).isEqualTo(expected);
  }

  @Provide
  Arbitrary<String> text() {
    return Arbitraries.of(
            SUBMITTED_ID, "application", "applica", "pplication", "a", "_", "_17", "1", "\n", "字")
        .list()
        .ofMaxSize(8)
        .map(parts -> String.join("", parts));
  }
}
