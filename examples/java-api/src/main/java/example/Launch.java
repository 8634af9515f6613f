package example;

import dev.bobbin.Bobbin;
import dev.bobbin.api.Event;
import dev.bobbin.api.JobSpec;
import dev.bobbin.api.Outcome;
import dev.bobbin.api.Submission;
import java.nio.file.Path;

/** Runs {@link WordCount} on YARN. Arguments: the folders of Spark, its Java and Hadoop's XML. */
public final class Launch {
  private Launch() {}

  public static void main(String[] folders) throws InterruptedException {
    Bobbin bobbin =
        Bobbin.create()
            .withSpark(Path.of(folders[0]))
            .withSparksJava(Path.of(folders[1]))
            .withHadoopConfiguration(Path.of(folders[2]))
            .withListener(Launch::show);
    JobSpec job =
        JobSpec.of(WordCount.class, "Warp", "weft", "warp!").with("--deploy-mode", "cluster");

    try (Submission submission = bobbin.prepare(job)) {
      Outcome outcome = submission.start().await();
      System.out.println(outcome.kind());
    }
  }

  private static void show(Event event) {
    if (event instanceof Event.Output output) {
      (output.stderr() ? System.err : System.out).writeBytes(output.bytes());
    } else if (event instanceof Event.Submitted submitted) {
      System.out.println("Submitted " + submitted.id());
    }
  }
}
