package example;

import com.github.slugify.Slugify;
import java.util.List;
import java.util.TreeMap;
import org.apache.spark.api.java.JavaSparkContext;

/** The job: counts its arguments, however they are spelled. */
public final class WordCount {
  private WordCount() {}

  public static void main(String[] words) {
    try (JavaSparkContext spark = new JavaSparkContext()) {
      System.out.println(
          new TreeMap<>(
              spark
                  .parallelize(List.of(words))
                  .map(word -> Slugify.builder().build().slugify(word))
                  .countByValue()));
    }
  }
}
