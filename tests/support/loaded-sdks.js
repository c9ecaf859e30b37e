// For `mocha --require`: ends the run with the version of each copy of the SDK that the process has loaded.
exports.mochaGlobalTeardown = () => {
  const folders = Object.keys(require.cache).flatMap((file) => /^.*\/@pulumi\/pulumi\//.exec(file) ?? []);
  const versions = [...new Set(folders)].map((folder) => require(`${folder}package.json`).version);
  console.log(`Loaded @pulumi/pulumi: ${versions.join(", ")}`);
};
