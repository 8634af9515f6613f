package dev.bobbin.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class HeapTrimmerTest {
  @Test
  void heapStaysBoundedWithOldGenerationGarbage() throws IOException {
    assertThat(
            Long.parseLong(
                ForkedJvm.runAndGetOutput(
                    GarbageGenerator.class, "-XX:+UseSerialGC", "-Xms32m", "-Xmn16m", "-Xmx1g")))
        .isLessThan(200_000_000);
  }

  /**
   * Allocates 500 MB and retains 20 MB at a time, long enough for each array to be promoted to the
   * old generation.
   */
  static final class GarbageGenerator {
    public static void main(String[] unusedArguments) throws InterruptedException {
      HeapTrimmer.start();
      byte[][] retained = new byte[200][];
      for (int i = 0; i < 5000; i++) {
        retained[i % retained.length] = new byte[100_000];
        Thread.sleep(i % 2);
      }
      System.out.print(Runtime.getRuntime().totalMemory());
    }
  }
}
