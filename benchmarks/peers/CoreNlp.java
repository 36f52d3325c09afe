import edu.stanford.nlp.coref.CorefCoreAnnotations.CorefChainAnnotation;
import edu.stanford.nlp.coref.data.CorefChain;
import edu.stanford.nlp.io.IOUtils;
import edu.stanford.nlp.ling.CoreAnnotations.SentencesAnnotation;
import edu.stanford.nlp.ling.CoreAnnotations.SpeakerAnnotation;
import edu.stanford.nlp.ling.CoreAnnotations.TokensAnnotation;
import edu.stanford.nlp.ling.CoreLabel;
import edu.stanford.nlp.pipeline.Annotation;
import edu.stanford.nlp.pipeline.StanfordCoreNLP;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.TreeMap;

/**
 * Resolves dialogs with CoreNLP's own "statistical" or "neural" English settings, for corenlp.py.
 *
 * <p>In: a "speaker TAB text" line for each clause, and an empty line after each dialog. Out: a line of JSON for each
 * dialog, with its chains of [clause, start, end] in code points.
 */
public class CoreNlp {
  private record Clause(int number, String speaker) {}

  private final StanfordCoreNLP tokenizer;
  private final StanfordCoreNLP resolver;

  CoreNlp(String algorithm) throws IOException {
    var settings = new Properties();
    settings.load(IOUtils.readerFromString("edu/stanford/nlp/coref/properties/" + algorithm + "-english.properties"));
    settings.setProperty("ner.applyFineGrained", "false"); // slow, and coreference reads only the coarse tags
    settings.setProperty("annotators", settings.getProperty("annotators").replace("tokenize, ssplit, ", ""));
    resolver = new StanfordCoreNLP(settings, false);

    var splitting = new Properties();
    splitting.setProperty("annotators", "tokenize");
    splitting.setProperty("ssplit.newlineIsSentenceBreak", "always");
    tokenizer = new StanfordCoreNLP(splitting);
  }

  List<List<List<Integer>>> resolve(List<String> lines) {
    var text = new StringBuilder();
    var clauseAt = new TreeMap<Integer, Clause>();
    for (String line : lines) {
      String[] fields = line.split("\t", 2);
      clauseAt.put(text.length(), new Clause(clauseAt.size(), fields[0]));
      text.append(fields[1]).append('\n');
    }
    var dialog = new Annotation(text.toString());
    tokenizer.annotate(dialog);
    for (CoreLabel token : dialog.get(TokensAnnotation.class)) {
      token.set(SpeakerAnnotation.class, clauseAt.floorEntry(token.beginPosition()).getValue().speaker());
    }
    resolver.annotate(dialog);

    var chains = new ArrayList<List<List<Integer>>>();
    for (CorefChain chain : dialog.get(CorefChainAnnotation.class).values()) {
      var spans = new ArrayList<List<Integer>>();
      for (var mention : chain.getMentionsInTextualOrder()) { // its sentences and tokens count from 1
        var tokens = dialog.get(SentencesAnnotation.class).get(mention.sentNum - 1).get(TokensAnnotation.class);
        int start = tokens.get(mention.startIndex - 1).beginPosition();
        int end = tokens.get(mention.endIndex - 2).endPosition();
        int origin = clauseAt.floorKey(start);
        int clause = clauseAt.get(origin).number();
        spans.add(List.of(clause, text.codePointCount(origin, start), text.codePointCount(origin, end)));
      }
      chains.add(spans);
    }
    return chains;
  }

  public static void main(String[] arguments) throws IOException {
    var peer = new CoreNlp(arguments[0]);
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var lines = new ArrayList<String>();
    for (String line; (line = input.readLine()) != null; ) {
      if (line.isEmpty()) {
        System.out.println(peer.resolve(lines));
        lines.clear();
      } else {
        lines.add(line);
      }
    }
  }
}
