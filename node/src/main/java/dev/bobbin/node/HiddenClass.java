package dev.bobbin.node;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Reports the jars that contain conflicting versions of a class that failed to link. Only the job's
 * class loader can list them.
 */
final class HiddenClass extends Exception {
  private static final long serialVersionUID = 1;
  // 'void a.b.C.method()', or from Java 21 on: Class a.b.C does not have member field ...
  private static final Pattern DECLARING_CLASS =
      Pattern.compile("[\\w.$]+(?=\\.[\\w$<>]+\\(| does not have member)");
  private static final int MAX_CAUSE_DEPTH = 20;

  private HiddenClass(String message) {
    super(message, null, false, false);
  }

  /**
   * Returns a result if two jars contain a class that failed to link. The diagnosis rule {@code
   * class-hidden} parses its message.
   */
  static Optional<HiddenClass> findConflict(Throwable failure) {
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_CAUSE_DEPTH; depth++) {
      Matcher declaringClass = DECLARING_CLASS.matcher(String.valueOf(cause.getMessage()));
      if (cause instanceof IncompatibleClassChangeError && declaringClass.find()) {
        List<String> jars = findJarsContaining(declaringClass.group());
        if (jars.size() > 1) {
          return Optional.of(
              new HiddenClass(
                  declaringClass.group()
                      + " was loaded from "
                      + jars.get(0)
                      + ", which hides the one in "
                      + jars.get(1)));
        }
      }
      cause = cause.getCause();
    }
    return Optional.empty();
  }

  /** Returns the jars in the class loader's search order. */
  private static List<String> findJarsContaining(String className) {
    try {
      return Collections.list(
              Thread.currentThread()
                  .getContextClassLoader()
                  .getResources(className.replace('.', '/') + ".class"))
          .stream()
          .map(url -> url.toString().replaceFirst(".*/([^/]+)!/.*", "$1"))
          .map(jar -> jar.equals("__app__.jar") ? "the job's jar" : jar)
          .distinct()
          .collect(Collectors.toList());
    } catch (IOException unreadable) {
      return Collections.emptyList();
    }
  }
}
