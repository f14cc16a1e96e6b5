// Lucene's side of the benchmark, in process: one segment, one thread, no query cache.
//
//   build INDEX STOP_WORDS IS_SORTED      reads "source, score, time, text" in COPY's text format,
//                                         and prints the seconds taken and the bytes written
//   search INDEX STOP_WORDS WARM REPEATS  reads "workload, words", warms up for WARM seconds, and
//                                         prints the median microseconds and the result of each
//   rank INDEX STOP_WORDS ANALYZER COUNT  reads COUNT lines of "id, text" and then questions, and
//                                         prints the ids of each one's best texts, by that class

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.*;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.store.*;
import org.apache.lucene.util.QueryBuilder;
import org.apache.lucene.util.Version;
import org.tartarus.snowball.ext.EnglishStemmer;

public class LucenePeer {
  static final int K = 10;

  public static void main(String[] args) throws IOException, ReflectiveOperationException {
    Analyzer analyzer = english(Files.readAllLines(Path.of(args[2])));
    List<String[]> input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
            .lines().map(line -> line.split("\t", -1)).toList();
    if (args[0].equals("rank")) {
      Class<?> named = Class.forName("org.apache.lucene.analysis." + args[3]);
      int texts = Integer.parseInt(args[4]);
      rank(
          (Analyzer) named.getConstructor().newInstance(),
          input.subList(0, texts),
          input.subList(texts, input.size()));
      return;
    }
    try (Directory directory = new MMapDirectory(Path.of(args[1]))) {
      if (args[0].equals("build")) {
        build(directory, analyzer, input, Boolean.parseBoolean(args[3]));
      } else {
        new Searches(directory, analyzer)
            .time(input, Double.parseDouble(args[3]), Integer.parseInt(args[4]));
      }
    }
  }

  /** Unicode words, PostgreSQL's stop words and the Snowball stemmer, as on the SQL side. */
  static Analyzer english(List<String> stopWords) {
    CharArraySet stop = new CharArraySet(stopWords, false);
    return new Analyzer() {
      @Override
      protected TokenStreamComponents createComponents(String field) {
        Tokenizer words = new StandardTokenizer();
        TokenStream kept = new StopFilter(new LowerCaseFilter(words), stop);
        return new TokenStreamComponents(words, new SnowballFilter(kept, new EnglishStemmer()));
      }
    };
  }

  static void build(Directory directory, Analyzer analyzer, List<String[]> rows, boolean isSorted)
      throws IOException {
    for (String[] row : rows) row[3] = unescape(row[3]);
    IndexWriterConfig config =
        new IndexWriterConfig(analyzer)
            .setOpenMode(IndexWriterConfig.OpenMode.CREATE)
            .setRAMBufferSizeMB(1024)
            .setUseCompoundFile(false)
            .setMergeScheduler(new SerialMergeScheduler());
    if (isSorted) config.setIndexSort(Searches.NEWEST);
    long start = System.nanoTime();
    try (IndexWriter writer = new IndexWriter(directory, config)) {
      for (String[] row : rows) writer.addDocument(document(row));
      writer.forceMerge(1);
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    long bytes = 0;
    for (String file : directory.listAll()) bytes += directory.fileLength(file);
    System.out.println(seconds + "\t" + bytes + "\t" + Version.LATEST);
  }

  static void rank(Analyzer analyzer, List<String[]> texts, List<String[]> questions)
      throws IOException {
    Directory directory = new ByteBuffersDirectory();
    try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig(analyzer))) {
      for (String[] text : texts) {
        writer.addDocument(List.of(new TextField("text", text[1], Field.Store.NO)));
      }
    }
    Searches searches = new Searches(directory, analyzer);
    for (String[] question : questions) {
      StringJoiner ids = new StringJoiner(" ");
      for (ScoreDoc hit :
          searches.searcher.search(searches.match(question[0], Occur.SHOULD), K).scoreDocs) {
        ids.add(texts.get(hit.doc)[0]);
      }
      System.out.println(ids);
    }
  }

  static Document document(String[] row) {
    Document document = new Document();
    document.add(new KeywordField("source", row[0], Field.Store.NO));
    if (!row[1].equals("\\N")) {
      document.add(new IntField("score", Integer.parseInt(row[1]), Field.Store.NO));
    }
    document.add(new LongField("time", Long.parseLong(row[2]), Field.Store.NO));
    document.add(new TextField("text", row[3], Field.Store.NO));
    return document;
  }

  /** COPY escapes only the backslash and white space. */
  static String unescape(String text) {
    StringBuilder plain = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      plain.append(c != '\\' ? c : text.charAt(++i) == '\\' ? '\\' : ' ');
    }
    return plain.toString();
  }

  static class Searches {
    static final Query FILTER = IntField.newRangeQuery("score", 11, Integer.MAX_VALUE);
    static final Sort NEWEST =
        new Sort(LongField.newSortField("time", true, SortedNumericSelector.Type.MIN));

    final IndexSearcher searcher;
    final QueryBuilder builder;

    Searches(Directory directory, Analyzer analyzer) throws IOException {
      searcher = new IndexSearcher(DirectoryReader.open(directory));
      searcher.setQueryCache(null);
      builder = new QueryBuilder(analyzer);
    }

    void time(List<String[]> queries, double warmSeconds, int repeats) throws IOException {
      long warm = System.nanoTime() + (long) (warmSeconds * 1e9);
      do {
        for (String[] query : queries) run(query[0], query[1]);
      } while (System.nanoTime() < warm);

      for (int first = 0, end = 0; first < queries.size(); first = end) {
        String workload = queries.get(first)[0];
        while (end < queries.size() && queries.get(end)[0].equals(workload)) end++;
        timeWorkload(queries.subList(first, end), repeats);
      }
    }

    /** As for SQL, no other workload comes between the passes to cool the processor's caches. */
    void timeWorkload(List<String[]> queries, int repeats) throws IOException {
      for (String[] query : queries) run(query[0], query[1]);

      long[][] nanos = new long[queries.size()][repeats];
      long[] results = new long[queries.size()];
      for (int pass = 0; pass < repeats; pass++) {
        for (int i = 0; i < queries.size(); i++) {
          long start = System.nanoTime();
          results[i] = run(queries.get(i)[0], queries.get(i)[1]);
          nanos[i][pass] = System.nanoTime() - start;
        }
      }
      for (int i = 0; i < queries.size(); i++) {
        Arrays.sort(nanos[i]);
        System.out.println(nanos[i][(repeats - 1) / 2] / 1e3 + "\t" + results[i]);
      }
    }

    /** Returns the number of hits, matches or groups. */
    long run(String workload, String words) throws IOException {
      return switch (workload) {
        case "top" -> top(match(words, Occur.SHOULD));
        case "filtered_top" -> top(filtered(words));
        case "phrase" -> top(orNothing(builder.createPhraseQuery("text", words)));
        case "filtered_count" -> searcher.count(filtered(words));
        case "or_count" -> searcher.count(match(words, Occur.SHOULD));
        case "and_count" -> searcher.count(match(words, Occur.MUST));
        case "newest" -> newest(match(words, Occur.SHOULD));
        case "facet" -> facet(match(words, Occur.SHOULD));
        default -> throw new IllegalArgumentException("unknown workload " + workload);
      };
    }

    static Query orNothing(Query query) {
      return query == null ? new MatchNoDocsQuery() : query;
    }

    Query match(String words, Occur occur) {
      return orNothing(builder.createBooleanQuery("text", words, occur));
    }

    Query filtered(String words) {
      return new BooleanQuery.Builder()
          .add(match(words, Occur.SHOULD), Occur.MUST)
          .add(FILTER, Occur.FILTER)
          .build();
    }

    // By default Lucene counts 1,000 hits before it prunes. The SQL asks for no total, so neither do these.
    long top(Query query) throws IOException {
      return searcher.search(query, new TopScoreDocCollectorManager(K, K)).scoreDocs.length;
    }

    long newest(Query query) throws IOException {
      return searcher.search(query, new TopFieldCollectorManager(NEWEST, K, K)).scoreDocs.length;
    }

    @SuppressWarnings("deprecation")
    long facet(Query query) throws IOException {
      LeafReader segment = searcher.getIndexReader().leaves().get(0).reader();
      SortedDocValues sources = DocValues.unwrapSingleton(segment.getSortedSetDocValues("source"));
      int[] counts = new int[sources.getValueCount()];
      searcher.search(
          query,
          new SimpleCollector() {
            @Override
            public void collect(int doc) throws IOException {
              if (sources.advanceExact(doc)) counts[sources.ordValue()]++;
            }

            @Override
            public ScoreMode scoreMode() {
              return ScoreMode.COMPLETE_NO_SCORES;
            }
          });
      return Arrays.stream(counts).filter(count -> count > 0).count();
    }
  }
}
