package dev.bobbin.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.api.LogQuery;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class LogFilterTest {
  @Property(seed = "1", tries = 300)
  void tailAndGrepMatchReferenceImplementation(@ForAll Random random) throws IOException {
    List<String> lines =
        Stream.generate(() ->
                "ab字"
                    .substring(random.nextInt(3))
                    .repeat(random.nextInt(random.nextBoolean() ? 3 : 2000)))
            .limit(random.nextInt(40))
            .toList();
    byte[] text = (String.join("\n", lines) + (random.nextBoolean() ? "\n" : "")).getBytes(UTF_8);
    Optional<Pattern> grep = Optional.of(Pattern.compile("a")).filter(_ -> random.nextBoolean());
    int tail = random.nextInt(12);
    LogFile file =
        new LogFile(
            "c",
            "f",
            text.length,
            cursor ->
                cursor.write(
                    text, (int) cursor.getPosition(), text.length - (int) cursor.getPosition()));
    ByteArrayOutputStream output = new ByteArrayOutputStream();

    new LogFilter(
            new LogQuery(
                LogQuery.Part.OUTPUT,
                Optional.empty(),
                OptionalInt.empty(),
                grep,
                OptionalInt.of(tail),
                false),
            output::writeBytes)
        .readNewBytes(file, true);

    List<String> expected =
        new String(text, UTF_8)
            .lines()
            .filter(line -> grep.isEmpty() || line.contains("a"))
            .toList();
    assertThat(output.toString(UTF_8).lines())
        .containsExactlyElementsOf(
            expected.subList(Math.max(0, expected.size() - tail), expected.size()));
  }

  @Test
  void interruptedReadIsResumed() throws IOException {
    byte[] text = "one\ntwo\n".getBytes(UTF_8);
    LogFile file =
        new LogFile(
            "c",
            "f",
            text.length,
            cursor -> {
              cursor.write(text, (int) cursor.getPosition(), 4);
              if (cursor.getPosition() < text.length) {
                throw new EOFException();
              }
            });
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    LogFilter filter = new LogFilter(LogQuery.OUTPUT, output::writeBytes);

    assertThatThrownBy(() -> filter.readNewBytes(file, false)).isInstanceOf(EOFException.class);
    filter.readNewBytes(file, true);

    assertThat(output.toByteArray()).isEqualTo(text);
  }
}
