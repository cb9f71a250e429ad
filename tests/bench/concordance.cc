// Everyday C++, to be profiled: it indexes a made-up text for $WORK_MS milliseconds of CPU time.
// The work starts from a constructor, so each copy of the object that is linked in does its share.
#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
using Index = std::map<std::string, std::set<size_t> >;

std::string make_text(std::mt19937 &random)
{
	std::geometric_distribution<int> rank(0.01);
	std::ostringstream text;

	for (int word = 1; word <= 2000; word++)
		text << "word" << std::hex << rank(random) << (word % 12 ? ' ' : '\n');
	return text.str();
}

Index index_lines(const std::string &text)
{
	static const std::regex word("[a-z]+[0-9a-f]*");
	std::istringstream lines(text);
	std::string line;
	Index index;

	for (size_t number = 0; std::getline(lines, line); number++)
		for (std::sregex_iterator at(line.begin(), line.end(), word), end; at != end; ++at)
			index[at->str()].insert(number);
	return index;
}

size_t count_neighbours(const Index &index)
{
	std::unordered_map<size_t, std::vector<std::string> > by_line;
	std::vector<std::string> pairs;

	for (const auto &[word, lines] : index)
		for (size_t line : lines)
			by_line[line].push_back(word);
	for (const auto &[line, words] : by_line)
		for (size_t i = 1; i < words.size(); i++)
			pairs.push_back(words[i - 1] + ' ' + words[i]);
	std::stable_sort(pairs.begin(), pairs.end());
	return std::unique(pairs.begin(), pairs.end()) - pairs.begin();
}

__attribute__((constructor)) void work()
{
	const char *ms = std::getenv("WORK_MS");
	clock_t end = std::clock() + (ms ? std::atol(ms) : 0) * (CLOCKS_PER_SEC / 1000);
	std::mt19937 random;

	while (std::clock() < end)
		if (!count_neighbours(index_lines(make_text(random))))
			std::abort();
}
}
