// For `node --require`: every `@pulumi/pulumi`, the providers' SDKs' too, becomes the one installed beside this file.
const Module = require("node:module");

const resolve = Module._resolveFilename;
Module._resolveFilename = function (request, parent, isMain, options) {
  return /^@pulumi\/pulumi(\/|$)/.test(request)
    ? resolve.call(this, request, module, isMain)
    : resolve.call(this, request, parent, isMain, options);
};
